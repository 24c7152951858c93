folder(conform USES engine)
embed(conform conform_cases ${CMAKE_CURRENT_SOURCE_DIR}/cases.json)
