# The start of every userdata for Windows: it puts the agent on the disk, where helpers, later scripts and later boots
# find it, and gives its path. The server sets $key and $files, whose texts are percent-encoded.

. guest/windows/locate.ps1

foreach ($folder in $folders) {
    try {
        $folder = [IO.Directory]::CreateDirectory($folder).FullName
        if ($folder -like "$env:ProgramW6432*" -and $env:ProgramW6432) {
            # Every user can read Program Files. This leaves SYSTEM and the administrators.
            $null = & "$env:SystemRoot/System32/icacls.exe" $folder /inheritance:r /grant '*S-1-5-18:(OI)(CI)F' '*S-1-5-32-544:(OI)(CI)F'
            if ($LASTEXITCODE) { continue }
        }
        foreach ($name in $files.Keys) {
            [IO.File]::WriteAllText("$folder/$name", [Uri]::UnescapeDataString($files[$name]))
        }
        return "$folder/agent.ps1"
    } catch { Write-Host "waitcond: $_" }
}
throw 'waitcond: no folder can be written'
