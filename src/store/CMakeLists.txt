pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
find_package(Threads REQUIRED)
folder(store USES wire PkgConfig::sqlite Threads::Threads)
embed(store migration_1 ${CMAKE_CURRENT_SOURCE_DIR}/migrations/1.sql)
