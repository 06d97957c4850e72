# belay's hooks for PowerShell, read after the user's profile.

Import-Module PSReadLine
$global:__belay = @{ Asked = 0; Sync = ''; Step = $false; Stepping = $false; Continued = $false; Status = $null; Restore = @{} }
$__belay.Answers = [IO.StreamReader]::new([IO.FileStream]::new("$__belay_dir/answers", 'Open', 'Read', 'ReadWrite, Delete'))
$__belay.ReadLine = $function:PSConsoleHostReadLine

function global:__belay_mark([string] $Kind, [string] $Payload) {
    [Console]::Out.Write("$([char]27)]7770;$global:__belay_key;$Kind;$Payload$([char]7)")
}

function global:__belay_escape([string] $Text) {
    $Text.Replace('%', '%25').Replace("$([char]27)", '%1B').Replace("`a", '%07').Replace("`n", '%0A').Replace("`t", '%09')
}

function global:__belay_buffer {
    [string] $line = ''
    [int] $cursor = 0
    [Microsoft.PowerShell.PSConsoleReadLine]::GetBufferState([ref] $line, [ref] $cursor)
    $line
}

# Reports the line and waits for belay's answer. Answers to abandoned questions are skipped.
function global:__belay_ask([string] $Kind) {
    $editor = [Microsoft.PowerShell.PSConsoleReadLine]
    [string] $line = __belay_buffer
    __belay_mark $Kind "$((++$__belay.Asked));$(__belay_escape $line)"
    do {
        # On Windows the answers are a growing file, not a pipe.
        while ($null -eq ($answer = $__belay.Answers.ReadLine())) { [Threading.Thread]::Sleep(2) }
        $id, $verb, $key, $__belay.Sync = $answer.Split(' ')
    } until ($id -eq $__belay.Asked)
    $global:__belay_key = $key
    switch ($verb) {
        'edit' { $editor::Replace(0, $line.Length, [IO.File]::ReadAllText("$__belay_dir/text")) }
        'take' {
            if ($line) { $editor::AddToHistory($line) }
            $editor::SetCursorPosition($line.Length)
            [Console]::Out.Write("$([char]27)[J")
            __belay_mark took newline
        }
        'step' {
            # In a file, exit ends only the file.
            [IO.File]::WriteAllText("$__belay_dir/step.ps1", [IO.File]::ReadAllText("$__belay_dir/text"), [Text.UTF8Encoding]::new($true))
            $__belay.Step = $true
        }
    }
    if ($verb -in 'take', 'drop', 'step') { $editor::Replace(0, $line.Length, '') }
}

function global:__belay_enter([string] $Kind) {
    [string] $line = __belay_buffer
    if ($Kind -eq 'want' -or (-not ($__belay.Continued -and $line.Contains("`n")) -and ($Kind -eq 'resend' -or $line.Trim()))) {
        $__belay.Continued = $true
        __belay_ask $Kind
    }
    [Microsoft.PowerShell.PSConsoleReadLine]::AcceptLine()
}

function global:__belay_start([string[]] $Pagers) {
    if ($__belay.Sync) {
        __belay_mark drain $__belay.Sync
        for ($read = ''; -not $read.EndsWith("$($__belay.Sync)!"); ) { $read += "$([Console]::ReadKey($true).KeyChar)" -replace '[\r\n]', '!' }
    }
    foreach ($pager in $Pagers) {
        $name, $value = $pager.Split('=')
        $__belay.Restore[$name] = [Environment]::GetEnvironmentVariable($name)
        [Environment]::SetEnvironmentVariable($name, $value)
    }
    $__belay.Status, $__belay.Stepping, $global:LASTEXITCODE = $null, $true, 0
    __belay_mark start
}

function global:__belay_end([bool] $Ok) {
    if ($__belay.Stepping -and $null -ne $__belay.Status) { $Ok = $__belay.Status }
    $code = Get-Variable LASTEXITCODE -Scope Global -ValueOnly -ErrorAction Ignore
    __belay_mark end $(if ($Ok) { 0 } elseif ($code) { $code } else { 1 })
    foreach ($name in $__belay.Restore.Keys) {
        if ($null -eq $__belay.Restore[$name]) { Remove-Item "env:$name" -ErrorAction Ignore } else { Set-Item "env:$name" $__belay.Restore[$name] }
    }
    if ($__belay.Stepping) { Clear-History -CommandLine '*__belay_start*' -ErrorAction Ignore }
    $__belay.Restore, $__belay.Stepping = @{}, $false
}

# Runs before every line, since activating an environment replaces the prompt.
function global:__belay_install {
    if ("$function:prompt".Contains('__belay_end')) { return }
    $theirs = $function:prompt
    $function:global:prompt = {
        $ok = $global:?
        __belay_end $ok
        if (-not $ok) { Write-Error 'keeps the failure for the prompt to show' -ErrorAction Ignore }
        & $theirs
    }.GetNewClosure()
}

function global:__belay_save {
    $state = [Text.StringBuilder]::new("$($ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath)")
    if ([IO.Path]::DirectorySeparatorChar -eq '\') { $null = $state.Replace('\', '/') }
    $null = $state.Append("`0`0")
    $commands = $ExecutionContext.InvokeCommand
    foreach ($alias in $commands.GetCommands('*', 'Alias', $true)) {
        $null = $state.Append("'$("$($alias.Name)=$($alias.Definition)".Replace("'", "'\''"))'`n")
    }
    $null = $state.Append("`0$($commands.GetCommands('*', 'Function', $true).Name -join "`n")`0")
    foreach ($variable in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
        $null = $state.Append("$($variable.Key)=$($variable.Value)`0")
    }
    try { [IO.File]::WriteAllText("$__belay_dir/state", "$state`0"); 0 } catch { 1 }
}

function global:PSConsoleHostReadLine {
    __belay_install
    $__belay.Continued, $__belay.Step = $false, $false
    __belay_mark prompt "1;$(__belay_save)"
    $line = & $__belay.ReadLine
    if ($__belay.Step) { return '__belay_start $__belay_pagers.Split(" "); . "$__belay_dir/step.ps1"' }
    if ("$line".Trim()) { __belay_mark exec (__belay_escape $line) }
    $line
}

function global:__belay_bind([hashtable] $Mode) {
    Set-PSReadLineKeyHandler @Mode -Chord Enter -ScriptBlock { __belay_enter enter }
    Set-PSReadLineKeyHandler @Mode -Chord "$([char]0xF8F2)" -ScriptBlock { __belay_enter resend }
    Set-PSReadLineKeyHandler @Mode -Chord "$([char]0xF8F0)" -ScriptBlock { __belay_enter want }
    Set-PSReadLineKeyHandler @Mode -Chord "$([char]0xF8F1)" -ScriptBlock { __belay_ask fill }
}

__belay_bind @{}
if ((Get-PSReadLineOption).EditMode -eq 'Vi') { __belay_bind @{ ViMode = 'Command' } }
__belay_install
__belay_mark hello "$PID;hooked;"
