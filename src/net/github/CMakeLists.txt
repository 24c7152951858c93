pkg_check_modules(crypto REQUIRED IMPORTED_TARGET GLOBAL libcrypto>=3)
folder(github USES config http PkgConfig::crypto)
