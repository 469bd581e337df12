/* The scalar types of HiSilicon's SDK, for Ruyi's simulator. Build for the board with the vendor's own headers. */
#ifndef RUYI_HI_TYPE_H
#define RUYI_HI_TYPE_H

#include <stddef.h>
#include <stdint.h>

typedef char HI_CHAR;
typedef signed char HI_S8;
typedef short HI_S16;
typedef int HI_S32;
typedef long long HI_S64;
typedef unsigned char HI_U8, HI_UCHAR;
typedef unsigned short HI_U16;
typedef unsigned int HI_U32, HI_HANDLE;
typedef unsigned long long HI_U64;
typedef float HI_FLOAT;
typedef double HI_DOUBLE;

/* Board programs cast addresses through these, and Windows has a 32-bit long. */
#ifdef _WIN64
typedef long long HI_SL;
typedef unsigned long long HI_UL;
#else
typedef long HI_SL;
typedef unsigned long HI_UL;
#endif
typedef HI_UL HI_SIZE_T, HI_LENGTH_T, HI_PHYS_ADDR_T, HI_UINTPTR_T;

typedef enum { HI_FALSE, HI_TRUE } HI_BOOL;

#define HI_VOID void
#define HI_NULL 0L
#define HI_SUCCESS 0
#define HI_FAILURE (-1)

#endif
