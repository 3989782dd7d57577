# Stands in for the parts of Windows that the driver calls: the registry, the Task Scheduler and Windows Update.
# It is built from their documentation. The folder $env:STAND_IN holds the host:
#   updates.json   what the update service knows      installs, reboots   the witness, a line for each
#   done/, staged/ updates that are in | wait for a reboot
#   keys/, volatile/ registry keys                    busy, offline       faults, while the file exists

function global:At([string]$Name) { [IO.Path]::Combine($env:STAND_IN, $Name) }
function global:Has([string]$Name) { [IO.Path]::Exists((At $Name)) }
function global:Put([string]$Name, [string]$Line) {
  $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName((At $Name)))
  [IO.File]::AppendAllText((At $Name), "$Line`n")
}
function global:Fail([int]$Code) { throw [Runtime.InteropServices.COMException]::new(('HRESULT 0x{0:X8}' -f $Code), $Code) }

function global:Thing([hashtable]$Members) {
  $thing = [psobject]::new()
  foreach ($name in $Members.psbase.Keys) {
    if ($Members[$name] -is [scriptblock]) { $thing.psobject.Methods.Add([psscriptmethod]::new($name, $Members[$name])) }
    else { $thing.psobject.Properties.Add([psnoteproperty]::new($name, $Members[$name])) }
  }
  $thing
}

function global:Key([string]$Folder, [bool]$Writable) {
  Thing @{
    Folder = $Folder; Writable = $Writable
    OpenSubKey = {
      param($Path, $Writable)
      $folder = "keys/$($Path.Split('\')[-1])"
      if (Has $folder) { Key $folder $Writable }
    }
    CreateSubKey = {
      param($Name, $Check, $Options)
      if (-not $this.Writable) { throw [UnauthorizedAccessException]::new() }
      Key "$(if ($Options -eq 'Volatile') { 'volatile' } else { 'keys' })/$Name" $true
    }
    GetValue = { param($Name) if (Has "$($this.Folder)/$Name") { [IO.File]::ReadAllText((At "$($this.Folder)/$Name")).Trim() } }
    SetValue = { param($Name, $Value) Put "$($this.Folder)/$Name" $Value }
  }
}

function global:Get-Item($Path) { if ($Path -ne 'HKLM:\') { throw "No stand-in for $Path" }; Key 'keys' $false }

function global:Known {
  foreach ($it in ConvertFrom-Json ([IO.File]::ReadAllText((At 'updates.json')))) {
    Thing @{
      Spec = $it; Identity = @{ UpdateID = $it.id; RevisionNumber = 200 }; KBArticleIDs = @($it.kb); Type = 1
      Categories = @(@{ CategoryID = $(if ($it.security) { '0FA1201D-4330-4FA8-8AE9-B877473B6441' } else { 'other' }) })
      SupersededUpdateIDs = @($it.supersedes | Where-Object { $_ }); IsHidden = [bool]$it.hidden; EulaAccepted = $false
      IsInstalled = $it.installed -or (Has "done/$($it.id)"); RebootRequired = Has "staged/$($it.id)"
      InstallationBehavior = @{ Impact = 0; RebootBehavior = [int][bool]$it.reboots }
      AcceptEula = { $this.EulaAccepted = $true }
    }
  }
}

function global:Results([object[]]$Each) { Thing @{ Each = $Each; GetUpdateResult = { param($Index) $this.Each[$Index] } } }

function global:Install-One($Update) {
  $it = $Update.Spec
  Put 'installs' "KB$($it.kb)"
  while ($it.slow -and -not (Has 'go-on')) { Start-Sleep -Milliseconds 100 }
  if ($it.fails -or -not $Update.EulaAccepted) { return @{ ResultCode = 4; HResult = 0x80070643 } }
  Put "$(if ($it.reboots) { 'staged' } else { 'done' })/$($it.id)" ([bool]$it.rollsBack)
  @{ ResultCode = 2; HResult = 0; RebootRequired = [bool]$it.reboots }
}

function global:Assert-Local { if (-not $env:STAND_IN_TASK) { Fail 0x80070005 } }

function global:New-Object {
  if ($args[0] -ne '-ComObject') { return , (Microsoft.PowerShell.Utility\New-Object @args) }
  switch ($args[1]) {
    'Microsoft.Update.UpdateColl' { return , [Collections.ArrayList]::new() }
    'Microsoft.Update.SystemInfo' { return @{ RebootRequired = Has 'staged' } }
    'Microsoft.Update.Session' {
      return Thing @{
        ClientApplicationID = ''
        CreateUpdateSearcher = {
          Thing @{
            IncludePotentiallySupersededUpdates = $false
            Search = { if (Has 'offline') { Fail 0x8024402C }; @{ ResultCode = 2; Updates = @(Known) } }
            GetTotalHistoryCount = { 0 }
          }
        }
        CreateUpdateDownloader = {
          Assert-Local
          Thing @{ Updates = $null; Download = { Results @($this.Updates | ForEach-Object { @{ ResultCode = 2 } }) } }
        }
        CreateUpdateInstaller = {
          Assert-Local
          Thing @{
            Updates = $null; AllowSourcePrompts = $true; IsBusy = Has 'busy'
            Install = { if (Has 'busy') { Fail 0x80240016 }; Results @($this.Updates | ForEach-Object { Install-One $_ }) }
          }
        }
      }
    }
  }
  throw "No stand-in for $($args[1])"
}

function global:Get-HotFix {}
function global:New-ScheduledTaskAction($Execute, $Argument) { "$Execute $Argument" }
function global:New-ScheduledTaskPrincipal($UserId, $LogonType, $RunLevel) { $UserId }
function global:New-ScheduledTaskSettingsSet {}
function global:Register-ScheduledTask($TaskName, $Action, $Principal, $Settings, [switch]$Force) {
  if ($Principal -ne 'S-1-5-18') { throw 'Only tasks of SYSTEM have a stand-in.' }
  Put 'command-lengths' $Action.Length
  [IO.File]::Delete((At "tasks/$TaskName"))
  Put "tasks/$TaskName" "echo `$`$ >>'$(At 'pids')'; STAND_IN_TASK=1 exec $Action"
}
function global:Start-ScheduledTask($TaskName) { sh -c 'setsid -f sh "$0" </dev/null >>"$1" 2>&1' (At "tasks/$TaskName") (At 'task.log') }
function global:Unregister-ScheduledTask($TaskName) { [IO.File]::Delete((At "tasks/$TaskName")) }
function global:taskkill.exe { Stop-Process -Id $args[-1] }

function global:shutdown.exe {
  Put 'reboots' "$args"
  if (Has 'staged') {
    foreach ($file in [IO.Directory]::GetFiles((At 'staged'))) {
      if ([IO.File]::ReadAllText($file).Trim() -eq 'False') { Put "done/$([IO.Path]::GetFileName($file))" '' }
    }
    [IO.Directory]::Delete((At 'staged'), $true)
  }
  [IO.Directory]::Delete((At 'volatile'), $true)
  $global:LASTEXITCODE = 0
}
