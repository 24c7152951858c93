include(GNUInstallDirs)

# The date on the manual pages. It honours SOURCE_DATE_EPOCH.
string(TIMESTAMP today %Y-%m-%d UTC)

add_executable(ranproof-generate main.c man.c completion.c)
target_link_libraries(ranproof-generate PRIVATE cli)
target_compile_definitions(ranproof-generate PRIVATE RANPROOF_DATE="${today}")
embed(ranproof-generate man_overview ${CMAKE_CURRENT_SOURCE_DIR}/overview.man)
foreach(shell bash zsh fish)
  embed(ranproof-generate completion_code_${shell} ${CMAKE_CURRENT_SOURCE_DIR}/completion.${shell})
endforeach()

set(man ${PROJECT_BINARY_DIR}/man)
set(completions ${PROJECT_BINARY_DIR}/completions)
add_custom_command(OUTPUT ${man}/ranproof.1 DEPENDS ranproof-generate VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${man}
  COMMAND ranproof-generate ${PROJECT_BINARY_DIR})
add_custom_target(manual ALL DEPENDS ${man}/ranproof.1)

install(DIRECTORY ${man}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completions}/ranproof
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${completions}/ranproof.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh looks in site-functions only under /usr/local, and in vendor-completions under /usr.
foreach(folder site-functions vendor-completions)
  install(FILES ${completions}/_ranproof DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()
