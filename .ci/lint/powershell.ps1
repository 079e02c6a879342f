# Checks guest/windows with PowerShell's own parser. It knows the newer syntax, and the newer commands, parameters and
# variables that are easiest to slip in. It does not know which members .NET Framework lacks.
using namespace System.Management.Automation.Language

$ErrorActionPreference = 'Stop'
$newerTokens = 'AndAnd', 'OrOr', 'QuestionMark', 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot',
'QuestionLBracket', 'Clean'
$newerCommands = 'Get-Error', 'Get-Uptime', 'Join-String', 'Remove-Alias', 'Remove-Service', 'Test-Json'
$newerParameters = 'AdditionalChildPath', 'AsArray', 'AsByteStream', 'AsHashtable', 'AsUTC', 'EscapeHandling', 'LeafBase',
'NoProxy', 'Parallel', 'SkipCertificateCheck', 'SkipHttpErrorCheck', 'Stable', 'Top'
$newerVariables = 'IsCoreCLR', 'IsLinux', 'IsMacOS', 'IsWindows', 'PSStyle'

function Find-Faults($path) {
    $tokens = $mistakes = $null
    $root = [Parser]::ParseFile($path, [ref]$tokens, [ref]$mistakes)
    $mistakes | Select-Object Extent, Message
    $tokens | Where-Object { $_.Text -cmatch '[^\x00-\x7f]' } | Select-Object Extent, @{ n = 'Message'; e = { 'Not ASCII' } }
    $newer = @($tokens | Where-Object {
            "$($_.Kind)" -in $newerTokens -or $_.Text -in $newerCommands -or $_.ParameterName -in $newerParameters -or
            ($_.Kind -eq 'StringExpandable' -and $_.Text -cmatch '`(e|u\{)') -or
            ($_.Kind -eq 'Number' -and $_.Text -match '^0b|(u|y|s|n)l?$')
        })
    $newer += $root.FindAll({
            param($node)
            ($node -is [VariableExpressionAst] -and $node.VariablePath.UserPath -in $newerVariables) -or
            ($node -is [PipelineAst] -and $node.Background)
        }, $true)
    $newer | Select-Object Extent, @{ n = 'Message'; e = { "5.1 lacks $($_.Extent.Text)" } }
}

$faults = Get-ChildItem guest/windows -Recurse -Filter *.ps1 | ForEach-Object { Find-Faults $_.FullName }
foreach ($fault in $faults) { "$($fault.Extent.File):$($fault.Extent.StartLineNumber): $($fault.Message)" }
if ($faults) { exit 1 }
