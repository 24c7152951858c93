pkg_check_modules(curl REQUIRED IMPORTED_TARGET GLOBAL libcurl)
find_package(Threads REQUIRED)
folder(http USES base PkgConfig::curl Threads::Threads)
