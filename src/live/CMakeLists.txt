folder(live USES provider store)
