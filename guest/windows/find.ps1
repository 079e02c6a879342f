# The start of each script after the first, in EC2's forms: it gives the path of the agent that the first installed.

. guest/windows/locate.ps1

foreach ($folder in $folders) {
    if ([IO.File]::Exists("$folder/agent.ps1")) { return "$folder/agent.ps1" }
}
throw 'waitcond: the first script did not run'
