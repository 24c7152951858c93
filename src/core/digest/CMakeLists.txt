# A folder of its own, since the `ranproof` program must not link OpenSSL.
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET GLOBAL libcrypto>=3)
folder(digest USES base PkgConfig::crypto)
