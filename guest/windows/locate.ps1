# The folders that the agent may be in, best first. The server puts a line that sets $key before this file.
# Program Files is there for both accounts that EC2Launch runs scripts as, and only administrators can make a folder in
# it. Under ProgramData, any user could have made ours beforehand.

$roots = $env:ProgramW6432, [Environment]::GetFolderPath('LocalApplicationData', 'DoNotVerify')
$folders = @(foreach ($root in $roots -match '.') { "$root/waitcond-userdata/$key" })
if ($env:WAITCOND_STATE_DIR) { $folders = @("$env:WAITCOND_STATE_DIR/$key") + $folders }
