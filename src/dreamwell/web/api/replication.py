"""Routes by which another store exchanges changes with this one."""

from fastapi import APIRouter

router = APIRouter()
