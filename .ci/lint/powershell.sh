# shellcheck shell=bash
# The PowerShell in guest/ must parse, and use nothing that Windows PowerShell 5.1 lacks.
POWERSHELL_TELEMETRY_OPTOUT=1 pwsh -NoProfile -NonInteractive -File .ci/lint/powershell.ps1
