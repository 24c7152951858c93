pkg_check_modules(archive REQUIRED IMPORTED_TARGET GLOBAL libarchive)
folder(engine USES sandbox verify provider store live PkgConfig::archive)
