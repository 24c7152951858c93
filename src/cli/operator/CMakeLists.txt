folder(operator USES stack tunnel)
forbid_wing(operator sandbox)
