pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
folder(server USES app preview tools web PkgConfig::microhttpd)
embed(server api_description ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
