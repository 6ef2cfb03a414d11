"""§2 and §6: search control, the backup, and the policy that acts."""
