folder(github_app USES runs verify)
