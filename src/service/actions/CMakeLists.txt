folder(actions USES providers store)
