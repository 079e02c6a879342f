# What the server is told: stages, and one result. A result is on the disk until it has arrived, so a restart keeps it.

# Progress gets few tries, since the script waits for it and may be what brings the network up.
function Send-Progress($stage, $tries = 1) {
    Write-State shown $stage
    $null = Send-Signal status=PROGRESS (ConvertTo-Json @{ reason = $stage }) $tries
}

function Get-FailureLog([string]$cause) {
    $end = Get-LogLength
    $text = (Read-MaskedLog (Get-TailStart (Read-State start) $end 64000) $end).Trim()
    $text = "$text`n$(Hide-Secrets $cause 0 $cause.Length)".Trim()
    $text.Substring((Get-TailStart 0 $text.Length 16000))
}

function Send-StoredResult($result = (Read-State result), $tries = 140) {
    $code, $body = $result -split ' ', 2
    $reply = Send-Signal "exit_code=$code" $body $tries
    if (!$reply) { return }
    Remove-State result
    # A revoked token and a deleted handle would refuse a failure too.
    if ($code -eq '0' -and $reply.status -notin 0, 401, 410) {
        Remove-State data
        return Send-Failure "The server refused its success: HTTP $($reply.status)" 1 $reply.answer
    }
    Write-State sent $code
    Unregister-Tasks
}

function Send-Result($code, $fields, $data, $tries = 140) {
    # A failure that has not arrived yet stands.
    $result = Read-State result
    if ($result -notmatch '^[^0]') {
        $body = ConvertTo-Json $fields -Compress
        if ($data) { $body = $body.TrimEnd('}') + ",""data"":$data}" }
        $result = "$code $body"
        Write-State result $result
    }
    Send-LastOutput
    Send-StoredResult $result $tries
}

# Keys with the role `read` see the reason, so an error's own text goes in $cause, which ends the log.
function Send-Failure($reason, $code = 1, $cause, $tries = 140) {
    Remove-State held
    if ($stage = Read-State stage) { $reason += " during ""$stage""" }
    $fields = @{ reason = $reason }
    if ($settings.logs -ne 'none') { $fields.log = "$(Get-FailureLog $cause)" }
    # Data that could make the body too large is left out, since the log matters more.
    $data = Read-State data
    if ($data.Length -gt 150000) { $data = '' }
    Send-Result $code $fields $data $tries
}

function Send-Success($reason) {
    <#with ready#>
    if (!(Wait-Ready)) { return }
    <#end#>
    Send-Result 0 @{ reason = $reason } (Read-State data)
}
