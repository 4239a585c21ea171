"""Stands in for LiteLLM's database of keys and teams: a key is the name of its team."""

from fastapi import HTTPException
from litellm.proxy._types import UserAPIKeyAuth
from litellm.proxy.auth import user_api_key_auth


async def authenticate(request: object, api_key: str) -> UserAPIKeyAuth:
    return UserAPIKeyAuth(api_key="sk-" + api_key, team_id=api_key, user_id="ada")


async def _no_stored_team(**_: object) -> None:
    raise HTTPException(404)


user_api_key_auth.get_team_object = _no_stored_team
