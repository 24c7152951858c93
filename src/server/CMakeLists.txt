pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
folder(server USES app tools PkgConfig::microhttpd)
