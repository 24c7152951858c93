pkg_check_modules(ssl REQUIRED IMPORTED_TARGET GLOBAL libssl>=3 libcrypto>=3)
find_package(Threads REQUIRED)
folder(tunnel USES wire PkgConfig::ssl Threads::Threads)
