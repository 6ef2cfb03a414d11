# The paper as printed, with only its misprints corrected. Options serve inside backups only.
objective: average
as_printed: true
options:
  off_policy: rho
