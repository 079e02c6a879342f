# Threads beside the script, which simply end with their process.

# As it exits, PowerShell 7 closes every runspace on its list. For one that is busy it waits, and now and then it
# crashes, which loses the script's exit code. A script that tidies up with Get-Runspace would close ours too. So this
# takes the runspace off that list. The list is static and not public, which 40 asks for.
function New-Thread {
    $shell = [PowerShell]::Create()
    $shell
    try {
        $null = ([runspace].GetFields(40) -match 'Dictionary')[0].GetValue($null).Remove($shell.Runspace.Id)
    } catch { return }
}
