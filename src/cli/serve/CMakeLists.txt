folder(serve USES stack api tunnel)
forbid_wing(serve sandbox)
