pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
folder(server USES app preview tools PkgConfig::microhttpd)
