folder(doctor USES standalone launch)
