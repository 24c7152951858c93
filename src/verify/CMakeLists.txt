pkg_check_modules(expat REQUIRED IMPORTED_TARGET GLOBAL expat)
folder(verify USES job PkgConfig::expat)
