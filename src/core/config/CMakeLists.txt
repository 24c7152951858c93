either_library(yaml_library yaml-0.1)
folder(config USES job yaml_library)

include(GNUInstallDirs)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/ranproof
  FILES_MATCHING PATTERN *.schema.json)
