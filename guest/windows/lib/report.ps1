# What the server is told: stages, and one result. A result is on the disk until it has arrived, so a restart keeps it.

function Get-Tail($text, $length) { $text.Substring([Math]::Max(0, $text.Length - $length)) }

# Progress gets few tries, since the script waits for it and may be what brings the network up.
function Send-Progress($stage, $tries = 1) {
    $null = Send-Signal status=PROGRESS (ConvertTo-Json @{ reason = $stage }) $tries
}

function Get-MaskedLog($cause) {
    # A transcript has a head and a foot, each between rows of stars.
    $text = (Read-State log) -replace '^\*{22}[^\0]*?\*{22}|\*{22}\r?\n(.*\n){2}\*{22}\s*$'
    # The tail is masked before it is cut to its size, since a secret without its head cannot be found.
    $text = Get-Tail "$($text.Trim())`n$cause" 64000
    $masks = @($settings.token) + (Read-State masks).Split("`n") -match '....'
    foreach ($mask in $masks | Sort-Object Length -Descending) {
        # PowerShell breaks an error's text into lines, even within a word.
        $letters = foreach ($letter in $mask.ToCharArray()) { [regex]::Escape($letter) }
        $text = $text -creplace ($letters -join '(?:\r?\n[ |]*)?' -replace '\\ ', ' ?'), '[masked]'
    }
    Get-Tail $text.Trim() 16000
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
    Unregister-Resume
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
    Send-StoredResult $result $tries
}

# Keys with the role `read` see the reason, so an error's own text goes in $cause, which ends the log.
function Send-Failure($reason, $code = 1, $cause, $tries = 140) {
    Remove-State held
    if ($stage = Read-State stage) { $reason += " during ""$stage""" }
    $fields = @{ reason = $reason }
    if ($settings.sendsLog) { $fields.log = "$(Get-MaskedLog $cause)" }
    # Data that could make the body too large is left out, since the log matters more.
    $data = Read-State data
    if ($data.Length -gt 150000) { $data = '' }
    Send-Result $code $fields $data $tries
}

function Send-Success($reason) {
    if (Wait-Ready) { Send-Result 0 @{ reason = $reason } (Read-State data) }
}
