# Stands in for the parts of Windows that the driver calls: the registry, the Task Scheduler and Windows Update.
# It is built from their documentation and from ansible.windows' notes. The folder $env:STAND_IN holds the host:
#   updates.json     the updates, as in ../host.ts        installs, reboots   the witness, a line for each
#   done/, staged/   updates that are in, or wait for a reboot
#   keys/, volatile/ registry keys; a value is a file     history             Windows Update's own history
# These faults last while a file of that name exists:
#   busy, offline    another install runs; the update service cannot be reached
#   slow-boot        a reboot stops short of the logon screen, with servicing at work
#   all-signed       Group Policy allows only signed script files (see bin/powershell.exe)
#   constrained      an application control policy allows only the constrained language

function global:At([string]$Name) { [IO.Path]::Combine($env:STAND_IN, $Name) }
function global:Has([string]$Name) { [IO.Path]::Exists((At $Name)) }
function global:Text([string]$Name) { if (Has $Name) { [IO.File]::ReadAllText((At $Name)).Trim() } }
function global:Put([string]$Name, [string]$Line) {
  $null = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName((At $Name)))
  [IO.File]::AppendAllText((At $Name), "$Line`n")
}
function global:Fail([int]$Code) { throw [Runtime.InteropServices.COMException]::new(('HRESULT 0x{0:X8}' -f $Code), $Code) }

$global:ServicingValue = 'volatile/SOFTWARE/Microsoft/Windows/CurrentVersion/Component Based Servicing/Interface/ServicingInProgress'
$global:RebootKey = 'volatile/SOFTWARE/Microsoft/Windows/CurrentVersion/WindowsUpdate/Auto Update/RebootRequired'
$global:LogonKey = 'volatile/SOFTWARE/Microsoft/Windows NT/CurrentVersion/Winlogon/AutoLogonChecked'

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
      foreach ($folder in "keys/$Path", "volatile/$Path" -replace '\\', '/') { if (Has $folder) { return Key $folder $Writable } }
    }
    CreateSubKey = {
      param($Name, $Check, $Options)
      if (-not $this.Writable) { throw [UnauthorizedAccessException]::new() }
      Key "$(if ($Options -eq 'Volatile') { 'volatile' } else { 'keys' })/$Name" $true
    }
    DeleteSubKey = {
      param($Name, $MustExist)
      if (-not $this.Writable) { throw [UnauthorizedAccessException]::new() }
      if ($MustExist -or (Has "$($this.Folder)/$Name")) { [IO.Directory]::Delete((At "$($this.Folder)/$Name"), $true) }
    }
    GetValue = { param($Name) $text = Text "$($this.Folder)/$Name"; if ($text -match '^\d$') { [int]$text } else { $text } }
    SetValue = { param($Name, $Value) Put "$($this.Folder)/$Name" $Value }
  }
}

function global:Get-Item($Path) { if ($Path -ne 'HKLM:\') { throw "No stand-in for $Path" }; Key 'keys' $false }

function global:Known {
  foreach ($it in ConvertFrom-Json (Text 'updates.json')) {
    # An update does not apply, and so is not listed, until its prerequisite is in.
    if ($it.needs -and -not (Has "done/$($it.needs)")) { continue }
    $category = if ($it.security) { '0FA1201D-4330-4FA8-8AE9-B877473B6441' }
    elseif ($it.definition) { 'E0789628-CE08-4437-BE74-2495B842F43B' }
    else { 'other' }
    Thing @{
      Spec = $it; Identity = @{ UpdateID = $it.id; RevisionNumber = 200 }; KBArticleIDs = @($it.kb); Type = 1
      Categories = @(@{ CategoryID = $category }); LastDeploymentChangeTime = [DateTime]::UtcNow.Date.AddDays(-$it.daysOld)
      SupersededUpdateIDs = @($it.supersedes | Where-Object { $_ }); IsHidden = [bool]$it.hidden; EulaAccepted = $false
      IsInstalled = $it.installed -or (Has "done/$($it.id)"); RebootRequired = Has "staged/$($it.id)"
      InstallationBehavior = @{ Impact = 2 * [bool]$it.exclusive; RebootBehavior = [int][bool]$it.reboots }
      RecommendedHardDiskSpace = [int]$it.megabytes; MinDownloadSize = 0; IsDownloaded = Has "downloaded/$($it.id)"
      MsrcSeverity = $it.severity; CveIDs = @($it.cves | Where-Object { $_ })
      AcceptEula = { $this.EulaAccepted = $true }
    }
  }
}

function global:Add-Entry([string]$Id, [int]$Result) { Put 'history' "$Id $Result $([DateTime]::UtcNow.ToString('s'))" }

# The newest comes first.
function global:Entries {
  $entries = @(foreach ($line in (Text 'history') -split "`n" -ne '') {
      $id, $result, $date = $line -split ' '
      @{ Operation = 1; ResultCode = [int]$result; Date = [DateTime]$date; UpdateIdentity = @{ UpdateID = $id } }
    })
  [Array]::Reverse($entries)
  $entries
}

function global:Results([object[]]$Each) { Thing @{ Each = $Each; GetUpdateResult = { param($Index) $this.Each[$Index] } } }

function global:Save-One($Update) {
  if ($Update.Spec.downloadFails) { return @{ ResultCode = 4; HResult = 0x80244019 } }
  Put "downloaded/$($Update.Spec.id)"
  @{ ResultCode = 2; HResult = 0 }
}

function global:Install-One($Update) {
  $it = $Update.Spec
  Put 'installs' "KB$($it.kb)"
  while ($it.slow -and -not (Has 'go-on')) {
    # A test that failed has removed the host, and must leave no process.
    if (-not (Has 'updates.json')) { [Environment]::Exit(1) }
    Start-Sleep -Milliseconds 100
  }
  if ($it.fails -or -not $Update.EulaAccepted) { return @{ ResultCode = 4; HResult = 0x80070643 } }
  if ($it.after -and -not (Has "done/$($it.after)")) { return @{ ResultCode = 4; HResult = 0x80242017 } }
  if ($it.cutsNetwork) { Put 'offline' }
  if ($it.reboots) {
    Put "staged/$($it.id)" $it.atReboot
    Put "$RebootKey/$($it.id)" 1
  } elseif (-not $it.noEffect) { Put "done/$($it.id)" }
  Add-Entry $it.id 2
  @{ ResultCode = 2; HResult = 0; RebootRequired = [bool]$it.reboots }
}

function global:Install-All([object[]]$Updates) {
  if ((Has 'busy') -or (Text $ServicingValue) -eq '2') { Fail 0x80240016 }
  if ($Updates.Count -gt 1 -and $Updates.Spec.exclusive -contains $true) { Fail 0x80240019 }
  Results @($Updates | ForEach-Object { Install-One $_ })
}

# An SSH login is a network logon. Microsoft documents that it is denied the downloader, the installer and SystemInfo.
# Users report the same for searches and the history.
function global:Assert-Local { if (-not $env:STAND_IN_TASK) { throw [UnauthorizedAccessException]::new('Access is denied. (0x80070005)') } }

function global:New-Object {
  if ($args[0] -ne '-ComObject') { return , (Microsoft.PowerShell.Utility\New-Object @args) }
  switch ($args[1]) {
    'Microsoft.Update.UpdateColl' { return , [Collections.ArrayList]::new() }
    'Microsoft.Update.SystemInfo' { Assert-Local; return @{ RebootRequired = Has 'staged' } }
    'Microsoft.Update.Session' {
      return Thing @{
        ClientApplicationID = ''
        CreateUpdateSearcher = {
          Thing @{
            IncludePotentiallySupersededUpdates = $false
            Search = { Assert-Local; if (Has 'offline') { Fail 0x8024402C }; @{ ResultCode = 2; Updates = @(Known) } }
            GetTotalHistoryCount = { Assert-Local; @(Entries).Count }
            QueryHistory = { param($Start, $Count) Assert-Local; if ($Count -lt 1) { Fail 0x80240007 }; Entries }
          }
        }
        CreateUpdateDownloader = {
          Assert-Local
          Thing @{ Updates = $null; Download = { Results @($this.Updates | ForEach-Object { Save-One $_ }) } }
        }
        CreateUpdateInstaller = {
          Assert-Local
          Thing @{ Updates = $null; AllowSourcePrompts = $true; IsBusy = Has 'busy'; Install = { Install-All $this.Updates } }
        }
      }
    }
  }
  throw "No stand-in for $($args[1])"
}

function global:Get-HotFix { if (Has 'hotfix') { @{ HotFixID = Text 'hotfix'; InstalledOn = [DateTime]::Today } } }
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
# The arguments are `sparse setflag PATH`, or `sparse setrange PATH OFFSET LENGTH`.
function global:fsutil.exe { if ($args[1] -eq 'setrange') { fallocate --punch-hole --offset $args[3] --length $args[4] $args[2] } }
function global:taskkill.exe { Stop-Process -Id $args[-1] }

function global:shutdown.exe {
  Put 'reboots' "$args"
  [IO.Directory]::Delete((At 'volatile'), $true)
  if (Has 'staged') {
    foreach ($id in [IO.Directory]::GetFiles((At 'staged')) -replace '.*/') {
      $fate = Text "staged/$id"
      if ($fate -eq 'waits') { continue }
      if ($fate -eq 'rolls-back') { Add-Entry $id 4 } else { Put "done/$id" }
      [IO.File]::Delete((At "staged/$id"))
    }
    if (-not [IO.Directory]::GetFiles((At 'staged'))) { [IO.Directory]::Delete((At 'staged')) }
  }
  if (Has 'slow-boot') { Put $ServicingValue 2 } else { Put "$LogonKey/.keep" }
  $global:LASTEXITCODE = 0
}

if (Has 'constrained') { $ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage' }
