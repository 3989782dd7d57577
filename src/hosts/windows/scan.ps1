# What the host has and lacks, for the records. A scan is a probe of both sets that also lists what is installed.

function Add-Clock { Add-Answer "clock $([long]([DateTime]::UtcNow - [DateTime]'1970-01-01').TotalSeconds)" }

# True, and says so, if updates may be going in.
function Add-InUse {
  $holder = if (Read-Marks 'reboot') { 'a reboot' } elseif (Test-OtherJob) { "a wave's job" } else { Get-Holder }
  if ($holder) { Add-Answer "in-use $holder" }
  [bool]$holder
}

function Get-FixNames($Update) { @($Update.Com.CveIDs) + @($Update.Com.SecurityBulletinIDs) | Where-Object { $_ } }

function Add-Catalog($Catalog) {
  # Virus definitions come and go several times a day.
  $done = @($Catalog.Updates | Where-Object { $_.Done -and -not $_.Definition })
  foreach ($update in $done) {
    Add-Answer "installed $($update.Name) $($update.Version)"
    Add-Answer "fixes $($update.Name) $($update.Version) $(Get-FixNames $update)"
  }
  $named = @($done | ForEach-Object { $_.Name })
  foreach ($kb in $Catalog.Hotfixes) { if ($kb -match '^\S+$' -and $named -notcontains $kb) { Add-Answer "installed $kb hotfix" } }
  foreach ($update in $Catalog.Updates | Where-Object { -not $_.Com.IsInstalled }) {
    Add-Answer "advice $($update.Name) $($update.Version) $(Get-FixNames $update) =$($update.Com.MsrcSeverity)"
  }
}

function Invoke-Scan {
  if (Add-InUse) { return }
  $plans = @(Get-Plans)
  Add-Clock
  if (Add-InUse) { return }
  Add-Findings $plans
  if ($plans[0].Catalog) { Add-Catalog $plans[0].Catalog }
  Add-Facts
}
