folder(github_app USES actions runs verify)
