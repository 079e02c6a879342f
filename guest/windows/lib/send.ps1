# Requests to the server.

function New-Request($url, $seconds) {
    # A protocol of 0 leaves the choice to the system, which setting a flag would narrow. 3072 is TLS 1.2.
    $manager = [Net.ServicePointManager]
    if ([int]$manager::SecurityProtocol) { $manager::SecurityProtocol = $manager::SecurityProtocol -bor 3072 }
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

# One request to a path under the endpoint: a POST, or with no body a GET. Gives `status`, which is 0 when no answer
# came, and `text`. Only an answer from waitcond itself has a `type`, and can be a refusal that is not worth a retry.
function Invoke-Request($path, $body, $seconds) {
    try {
        if ($null -ne $body -and $settings.sendsId) { $path += '&id=' + [Uri]::EscapeDataString((Read-State id).Trim()) }
        $request = New-Request ($settings.endpoint + $path) $seconds
        $request.Headers['X-Auth-Token'] = $settings.token
        <#with proxy#>
        $proxy = $settings.proxy
        $request.Proxy = [Net.WebProxy]::new()
        if ($proxy.url) { $request.Proxy.Address = $proxy.url }
        if ($proxy.user) { $request.Proxy.Credentials = [Net.NetworkCredential]::new($proxy.user, $proxy.password) }
        <#end#>
        <#with certificates#>
        if (!('WaitcondCa' -as [type])) { Add-Type -Path "$folder/ca.cs" -IgnoreWarnings -WarningAction SilentlyContinue }
        [WaitcondCa]::Trust($request, $settings.certificates)
        <#end#>
        if ($null -ne $body) {
            $request.Method = 'POST'
            $bytes = $utf8.GetBytes($body)
            $stream = $request.GetRequestStream()
            $stream.Write($bytes, 0, $bytes.Length)
            $stream.Close()
        }
        $response = Get-Response $request
        $status = [int]$response.StatusCode
        $type = if ($response.Headers['X-Request-Id']) { $response.Headers['Content-Type'] }
        # A reader would take a byte-order mark off the front of a value.
        $stream = [IO.MemoryStream]::new()
        $response.GetResponseStream().CopyTo($stream)
        $response.Close()
        $isRefusal = $type -match 'problem' -and $status -lt 500 -and $status -notin 408, 429
        @{ status = $status; type = $type; isRefusal = $isRefusal; text = $utf8.GetString($stream.ToArray()) }
    } catch { @{ status = 0; text = $_.Exception.GetBaseException().Message } }
}

# Gives nothing when every try failed. Otherwise `status` is 0, or that of a refusal, whose text is in `answer`.
# The pauses grow by a second up to 30 s, so 140 tries take a little over an hour.
function Send-Signal($query, $body, $tries) {
    for ($try = 1; ; $try++) {
        $reply = Invoke-Request "?$query&first_stream=$(Read-State first)" $body 20
        $status, $answer = $reply.status, $reply.text
        # Only waitcond's own answer counts as delivery. A proxy's 200 does not.
        if ($answer -match '"outcome":') { return @{ status = 0 } }
        if ($status) { $answer = "HTTP $status $answer" }
        Write-Note $answer
        if ($status -in 300..499 -and $status -notin 408, 429) { return @{ status = $status; answer = $answer } }
        if ($try -ge $tries) { return }
        Start-Sleep ([Math]::Min($try, 30))
    }
}
