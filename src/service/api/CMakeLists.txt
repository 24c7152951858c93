pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)
folder(api USES github_app preview mcp web PkgConfig::microhttpd)
embed(api api_description ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
