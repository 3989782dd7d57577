# What the worker can ask of a Windows host. It answers in the same records as a Linux host.
# $source is this whole program when it comes over SSH, and empty when a scheduled task runs it.

function Add-Findings([object[]]$Plans) {
  for ($i = 0; $i -lt $Plans.Count; $i++) {
    $item = $request.items[$i]; $plan = $Plans[$i]; $n = $i + 1
    if ($item.kind -eq 'command') {
      [IO.File]::AppendAllText((Get-JobPath 'steps'), '.')
      $plan = Invoke-Check $item
      # A check may pass halfway through the install.
      foreach ($line in Read-Marks 'commands') {
        $id, $name = $line -split ' ', 2
        if ($name -ceq $item.name -and (Test-Process $id)) { $plan = New-Plan 'needed' }
      }
    }
    $reboots = @($plan.Due | Where-Object { $_.Com.InstallationBehavior.RebootBehavior }).Count -gt 0
    Add-Answer "finding $n $($plan.State) $([int]$reboots)"
    foreach ($update in $plan.Listed) {
      Add-Answer "package $n $($update.Name) - $($update.Version)$(if ($update.Hidden) { ' hidden' })"
    }
    Add-ExcludedAnswers $plan $n
    foreach ($why in $plan.Why) { Add-Answer "why $n $why" }
    if ($plan.Newer) { Add-Answer "newer $n $($plan.Newer)" }
  }
}

function Invoke-Operation {
  switch ($request.name) {
    'facts' { Assert-Back; Add-Facts }
    'activity' { Add-Activity }
    'probe' { Assert-Back; Join-Probe $source }
    'scan' { Assert-Back; Join-Probe $source }
    'contents' { Assert-Back; Add-Clock; Add-Facts }
    'install' { Join-Job $source }
    'download' { Join-Job $source }
    'reboot' { Join-Job $source }
    'run' { Invoke-Hook }
    'test' { Add-Answer "exit $(Invoke-Limited $request.command $request.seconds)" }
    'unfinished' { Set-Unfinished $request.unfinished $request.drained }
    'clear' {
      foreach ($name in 'reboot', 'unfinished', 'drained', 'installed') { Write-Lines (Get-StatePath $name) @() }
      Confirm-Back
    }
    'journal' {
      Add-Identity
      foreach ($line in Read-Lines (Get-StatePath 'journal')) { Add-Answer "entry $line" }
    }
  }
}

function Invoke-Task {
  switch ($request.name) {
    'probe' { Add-Findings @(Get-Plans); Add-Facts }
    'scan' { Invoke-Scan }
    'install' { Invoke-InstallJob }
    'download' { Invoke-DownloadJob }
    'reboot' { Invoke-RebootJob }
  }
}

$inTask = -not $source
$request = ConvertFrom-Json $utf8.GetString([Convert]::FromBase64String($encodedRequest))
try {
  $null = [IO.Directory]::CreateDirectory($state)
  $boot = Get-BootId
  if ($inTask) {
    Invoke-Job { Invoke-Task }
    return
  }
  $null = Invoke-Operation
  Add-Answer 'end'
} catch {
  $denied = $_.Exception.GetBaseException() -is [UnauthorizedAccessException]
  if ($denied) { Add-Answer "error the login is not an administrator ($_)" }
  elseif ($records = Get-Unwritable $_.Exception.GetBaseException()) { foreach ($record in $records) { Add-Answer $record } }
  # Other faults may pass: services come and go while Windows starts and stops.
  else { Add-Answer "trouble $_" }
}
Send-Lines $answer
