"""Delivery promises."""

from fastapi import APIRouter

router = APIRouter()
