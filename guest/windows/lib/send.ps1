# One signal to the server.

function New-Request($url, $seconds) {
    # A protocol of 0 leaves the choice to the system, which setting a flag would narrow.
    $manager = [Net.ServicePointManager]
    if ([int]$manager::SecurityProtocol) {
        $manager::SecurityProtocol = $manager::SecurityProtocol -bor [Net.SecurityProtocolType]::Tls12
    }
    $request = [Net.WebRequest]::Create($url)
    $request.Timeout = $request.ReadWriteTimeout = $seconds * 1000
    $request.AllowAutoRedirect = $request.KeepAlive = $false
    $request
}

# Gives an answer of any status, and throws when none came.
function Get-Response($request) {
    try { $request.GetResponse() } catch {
        if (!$_.Exception.InnerException.Response) { throw }
        $_.Exception.InnerException.Response
    }
}

function New-SignalRequest($query) {
    if ($settings.sendsId) { $query += '&id=' + [Uri]::EscapeDataString((Read-State id).Trim()) }
    $request = New-Request "$($settings.endpoint)?$query" 20
    $request.Method = 'POST'
    $request.Headers['X-Auth-Token'] = $settings.token
    if ($proxy = $settings.proxy) {
        $request.Proxy = [Net.WebProxy]::new()
        if ($proxy.url) { $request.Proxy.Address = $proxy.url }
        if ($proxy.user) { $request.Proxy.Credentials = [Net.NetworkCredential]::new($proxy.user, $proxy.password) }
    }
    if ($settings.certificates) {
        if (!('WaitcondCa' -as [type])) { Add-Type -Path "$folder/ca.cs" -IgnoreWarnings -WarningAction SilentlyContinue }
        [WaitcondCa]::Trust($request, $settings.certificates)
    }
    $request
}

# Gives nothing when every try failed. Otherwise `status` is 0, or that of a refusal, whose text is in `answer`.
# The pauses grow by a second up to 30 s, so 140 tries take a little over an hour.
function Send-Signal($query, $body, $tries) {
    $bytes = [Text.Encoding]::UTF8.GetBytes($body)
    for ($try = 1; ; $try++) {
        $status = 0
        try {
            $request = New-SignalRequest $query
            $stream = $request.GetRequestStream()
            $stream.Write($bytes, 0, $bytes.Length)
            $stream.Close()
            $response = Get-Response $request
            $status = [int]$response.StatusCode
            $answer = "HTTP $status " + [IO.StreamReader]::new($response.GetResponseStream()).ReadToEnd()
            $response.Close()
            # Only waitcond's own answer counts as delivery. A proxy's 200 does not.
            if ($answer -match '"outcome":') { return @{ status = 0 } }
        } catch { $answer = $_.Exception.GetBaseException().Message }
        Write-Host "waitcond: $answer"
        if ($status -in 300..499 -and $status -notin 408, 429) { return @{ status = $status; answer = $answer } }
        if ($try -ge $tries) { return }
        Start-Sleep ([Math]::Min($try, 30))
    }
}
