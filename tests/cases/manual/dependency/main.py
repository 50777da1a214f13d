import site

site.addsitedir("env/lib/python3.11/site-packages")  # as if env were active

import fastloss
