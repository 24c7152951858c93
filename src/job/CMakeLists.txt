pkg_check_modules(jansson REQUIRED IMPORTED_TARGET GLOBAL jansson)
folder(job USES wire PkgConfig::jansson)
embed(job checkout_script ${CMAKE_CURRENT_SOURCE_DIR}/checkout.sh)
embed(job tools_script ${CMAKE_CURRENT_SOURCE_DIR}/tools.sh)
