folder(setup USES doctor init api)
embed(setup app_manifest ${PROJECT_SOURCE_DIR}/config/app-manifest.json)
embed(setup setup_page_head ${CMAKE_CURRENT_SOURCE_DIR}/setup_page.html)
