pkg_check_modules(yaml REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)
folder(config USES job PkgConfig::yaml)
