# Detached jobs. They are scheduled tasks of SYSTEM: those outlive the login, and Windows Update works for no login.

$jobsKept = 100
$taskStartSeconds = 120
# The worker waits no longer for a step of a probe, and a search that hangs must not leave a process for each try.
$probeMaxMinutes = 30

# An execution policy that Group Policy sets outranks Bypass, but only for script files. So the file is run as text.
function Get-RunArguments([string]$Path) {
  $text = "[IO.File]::ReadAllText('$($Path.Replace("'", "''"))')"
  "-NoProfile -NonInteractive -ExecutionPolicy Bypass -Command `"& ([scriptblock]::Create($text))`""
}

function Test-Probe { 'probe', 'scan' -contains $request.name }

# Probes are many and never rejoined, so they are kept apart from the results that a retry may still ask for.
function Get-JobPath([string]$Name) { [IO.Path]::Combine($state, $(if (Test-Probe) { 'probes' } else { 'jobs' }), $request.folder, $Name) }

function Get-TaskName { "wavelock-$($request.folder)" }

# A result counts only with its last line, so power loss cannot leave half of one.
function Test-Result { (Read-Lines (Get-JobPath 'result') | Select-Object -Last 1) -eq 'end' }

function Write-Log([string]$Text) { [IO.File]::AppendAllText((Get-JobPath 'log'), "$Text`n") }

function Start-Runner {
  $action = New-ScheduledTaskAction -Execute 'powershell.exe' -Argument (Get-RunArguments (Get-JobPath 'run.ps1'))
  $principal = New-ScheduledTaskPrincipal -UserId 'S-1-5-18' -LogonType ServiceAccount -RunLevel Highest
  # By default a task is stopped after three days or on battery power, and runs at a low priority.
  $checks = @($request.items | Where-Object { $_.kind -eq 'command' }).Count
  $limit = if (Test-Probe) { [TimeSpan]::FromSeconds(60 * $probeMaxMinutes + $checks * $checkMaxSeconds) } else { [TimeSpan]::Zero }
  $settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit $limit -Priority 5 `
    -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries -MultipleInstances Parallel
  $null = Register-ScheduledTask -TaskName (Get-TaskName) -Action $action -Principal $principal -Settings $settings -Force
  Start-ScheduledTask -TaskName (Get-TaskName)
}

# Takes the job's lock. Meanwhile it tells the worker of each step that a probe begins.
function Wait-Runner {
  $told = 0
  while (-not ($lock = Get-Lock (Get-JobPath 'lock'))) {
    $steps = Get-Length (Get-JobPath 'steps')
    if ($steps -gt $told) { $told = $steps; Send-Progress }
    Start-Sleep -Milliseconds 100
  }
  $lock
}

function Complete-Job([string]$Source) {
  # A second runner reports on one that was killed.
  for ($starts = 0; ; $starts++) {
    $lock = Wait-Runner
    try {
      if (Test-Result) { break }
      if ($starts -eq 2) { throw "the job ended without a result: $(Read-Lines (Get-JobPath 'log') | Select-Object -Last 1)" }
      if (@(Read-Lines (Get-JobPath 'run.ps1'))[-1] -ne '# end') { Write-Lines (Get-JobPath 'run.ps1') $Source, '# end' }
      [IO.File]::Delete((Get-JobPath 'started'))
      Start-Runner
    } finally { $lock.Dispose() }
    $deadline = [DateTime]::UtcNow.AddSeconds($taskStartSeconds)
    while (-not [IO.File]::Exists((Get-JobPath 'started'))) {
      if ([DateTime]::UtcNow -gt $deadline) { throw "the scheduled task $(Get-TaskName) did not start" }
      # A runner that cannot even write this file would be waited for in vain.
      if (Get-DiskFault) { Write-Lines (Get-JobPath 'room') (' ' * 8KB) }
      Start-Sleep -Milliseconds 100
    }
  }
}

# Answers with the job's result, after starting or rejoining it if there is none yet.
function Join-Job([string]$Source) {
  $null = [IO.Directory]::CreateDirectory((Get-JobPath ''))
  # This shows the job as queued until its runner has started.
  $queued = Wait-Lock (Get-JobPath "lock-$PID")
  try { Complete-Job $Source } finally { $queued.Dispose() }
  foreach ($line in Read-Lines (Get-JobPath 'result')) { if ($line -ne 'end') { Add-Answer $line } }
}

function Join-Probe([string]$Source) {
  try { Join-Job $Source } finally { Remove-Probe $request.folder }
  # A login that was cut off has left its probe behind.
  $old = Get-ChildItem -LiteralPath (Get-StatePath 'probes') | Where-Object { $_.LastWriteTimeUtc -lt [DateTime]::UtcNow.AddDays(-1) }
  foreach ($folder in $old) { Remove-Probe $folder.Name }
}

function Remove-Probe([string]$Folder) {
  Unregister-ScheduledTask -TaskName "wavelock-$Folder" -Confirm:$false -ErrorAction SilentlyContinue
  Remove-Item -LiteralPath ([IO.Path]::Combine($state, 'probes', $Folder)) -Recurse -ErrorAction Ignore
}

# Runs $Work under the job's lock, unless another runner has finished the job meanwhile, and keeps its answer.
function Invoke-Job([scriptblock]$Work) {
  $lock = Wait-Lock (Get-JobPath 'lock')
  try {
    Write-Lines (Get-JobPath 'started') $PID
    if (Test-Result) { return }
    & $Work
    Write-Lines (Get-JobPath 'result') (@($answer) + 'end')
    [IO.File]::Delete((Get-JobPath 'run.ps1'))
    if (Test-Probe) { return }
    $jobs = @(Get-ChildItem -LiteralPath (Get-StatePath 'jobs') | Sort-Object LastWriteTimeUtc -Descending)
    if ($jobs.Count -gt 2 * $jobsKept) { $jobs | Select-Object -Skip $jobsKept | Remove-Item -Recurse -ErrorAction Ignore }
  } catch {
    Write-Log "$_"
  } finally {
    Unregister-ScheduledTask -TaskName (Get-TaskName) -Confirm:$false -ErrorAction SilentlyContinue
    $lock.Dispose()
  }
}

# Gives a PowerShell command's exit code, or 'timeout', and adds its output to the file $Output.
function Invoke-Limited([string]$Command, [int]$Seconds, [string]$Output, [string]$PidFile) {
  # Beside the output, where they go with the job or the hook if this process is killed.
  $base = if ($Output) { "$Output-$([guid]::NewGuid())" } else { Get-StatePath ([guid]::NewGuid().ToString()) }
  # A check such as Test-Path says no by its value, and exits 0 all the same.
  $wrapper = @(
    '$ErrorActionPreference = "Stop"; $ProgressPreference = "SilentlyContinue"; $global:LASTEXITCODE = 0', '& {', $Command,
    '} | ForEach-Object { $last = $_; $_ }', 'if ($last -is [bool] -and -not $last) { exit 1 }', 'exit $LASTEXITCODE')
  [IO.File]::WriteAllLines("$base.ps1", [string[]]$wrapper)
  try {
    $process = Start-Process 'powershell.exe' (Get-RunArguments "$base.ps1") -NoNewWindow -PassThru `
      -RedirectStandardOutput "$base.out" -RedirectStandardError "$base.err"
    # The exit code is lost unless the handle is taken while the process lives.
    $null = $process.Handle
    if ($PidFile) { Write-Lines $PidFile "$boot $($process.Id)" }
    $clock = [Diagnostics.Stopwatch]::StartNew()
    $freed = @{}
    while (-not ($hasEnded = $process.WaitForExit(200)) -and $clock.Elapsed.TotalSeconds -lt $Seconds) {
      foreach ($path in "$base.out", "$base.err") { Clear-OutputStart $path $freed }
    }
    if ($hasEnded) {
      $process.WaitForExit()
      $process.ExitCode
    } else {
      $null = taskkill.exe /T /F /PID $process.Id
      'timeout'
    }
    if ($Output) { Add-Output $Output "$base.out", "$base.err" }
  } finally {
    if ($PidFile) { [IO.File]::Delete($PidFile) }
    Remove-Item -LiteralPath "$base.ps1", "$base.out", "$base.err" -ErrorAction Ignore
  }
}
