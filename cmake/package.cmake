# What `cmake --install` installs, and the .deb that `cpack` makes of it. No installed file names
# the prefix, so it can be chosen at either time.
set(deploy ${PROJECT_SOURCE_DIR}/deploy)

# Each program finds the others beside itself, and only one belongs on the PATH.
install(TARGETS ranproof ranproof-service ranproof-supervisor DESTINATION libexec/ranproof)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
file(CREATE_LINK ../libexec/ranproof/ranproof ${PROJECT_BINARY_DIR}/links/ranproof SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/links/ranproof DESTINATION bin)

install(FILES ${deploy}/systemd/ranproof.service ${deploy}/systemd/ranproof-runner.service
  ${deploy}/systemd/ranproof-runner.socket ${deploy}/systemd/ranproof-tunnel.service
  DESTINATION lib/systemd/system)
install(FILES ${deploy}/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME ranproof.conf)
install(FILES ${deploy}/systemd/tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME ranproof.conf)
install(DIRECTORY ${deploy}/apparmor DESTINATION share/ranproof)
install(FILES README.md LICENSE SECURITY.md DESTINATION share/doc/ranproof)
install(DIRECTORY docs config DESTINATION share/doc/ranproof)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ranproof maintainers <maintainers@ranproof.example>"
  CACHE STRING "The Maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run untrusted commands and report their true outcome")
set(CPACK_PACKAGE_DESCRIPTION
  "A GitHub App, an HTTP service and a CLI that run commands for review bots and
coding agents, on GitHub Actions or in local sandboxes, and return their
stdout, stderr and ending.")
set(CPACK_PRE_BUILD_SCRIPTS ${deploy}/debian/stage.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "ca-certificates, git, systemd | systemd-sysusers, systemd | systemd-tmpfiles")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git-lfs")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${deploy}/debian/)
include(CPack)
