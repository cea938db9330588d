"""The support router."""

from fastapi import APIRouter

router = APIRouter()
