pkg_check_modules(archive REQUIRED IMPORTED_TARGET GLOBAL libarchive)
folder(runs USES verify providers queue actions PkgConfig::archive)
