"""The litellm command. Its proxy imports fastapi-sso for a sign-in page, which conda-forge lacks and no test opens."""

import sys
from types import ModuleType

from litellm import run_server
from pydantic import BaseModel

for name in "fastapi_sso", "fastapi_sso.sso", "fastapi_sso.sso.base", "fastapi_sso.sso.microsoft":
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(OpenID=BaseModel, DiscoveryDocument=dict, MicrosoftSSO=object)

run_server()
