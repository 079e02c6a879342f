# PowerShell tells a caller nothing about a script's last statement. So the copy that runs has a note after each
# statement that can be the last, which records the line of one that failed in $WaitcondFailedLine.

# Looks into `if` and `try`, and into a function that the script calls nowhere else, as with a closing `Main`.
function Find-LastStatements($block, $root) {
    $last = $block.Statements | Select-Object -Last 1
    if (!$last) { return }
    if ($last.GetType().Name -in 'IfStatementAst', 'TryStatementAst') {
        $blocks = @($last.Clauses.Item2) + $last.ElseClause + $last.Body + $last.CatchClauses.Body + $last.Finally
        if ("$($last.Finally)" -match '\bexit\b') { $blocks = $last.Finally }
        foreach ($inner in $blocks) { Find-LastStatements $inner $root }
        return
    }
    if ($last -is [Management.Automation.Language.FunctionDefinitionAst]) { return }
    if ($last.PipelineElements) {
        $command = @($last.PipelineElements[-1].CommandElements)
        # The script has said that this one may fail.
        if ("$command" -match ' -(ErrorAction|EA)[: ]+\W?(Sil|Ig|0)') { return }
        $name = "$($command[0])"
        $calls = $root.FindAll({ $args[0].CommandElements -and "$($args[0].CommandElements[0])" -eq $name }, $true)
        if (@($calls).Count -eq 1) {
            foreach ($function in $root.EndBlock.Statements) {
                if ($function.Name -eq $name) { Find-LastStatements $function.Body.EndBlock $root }
            }
        }
    }
    $last
}

# Gives the script as a command. That keeps the text with the notes, and the file goes back to what the user wrote.
function Get-WatchedScript($path) {
    $text = $watched = [IO.File]::ReadAllText($path)
    $mistakes = $null
    $root = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$mistakes)
    if (!$mistakes) {
        foreach ($extent in (Find-LastStatements $root.EndBlock $root).Extent | Sort-Object EndOffset -Descending) {
            # After --%, a semicolon would be an argument.
            $separator = if ($extent.Text -match '--%') { "`n" } else { ';' }
            $note = "if(!`$?){`$global:WaitcondFailedLine=$($extent.StartLineNumber)}"
            $watched = $watched.Insert($extent.EndOffset, $separator + $note)
        }
    }
    # Without a byte-order mark, 5.1 would read the file in the local code page.
    [IO.File]::WriteAllText($path, $watched, $utf8)
    $command = Get-Command $path
    $null = $command.ScriptBlock
    [IO.File]::WriteAllText($path, $text, $utf8)
    $command
}
