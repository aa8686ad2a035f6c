; The Windows installer, for one user and with no administrator. installer.py defines the values.
Target amd64-unicode
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor lzma

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define PROGRAM "$INSTDIR\leafwise.exe"
!define SHORTCUT "$SMPROGRAMS\Leafwise.lnk"
!define FILE_TYPE "Leafwise.Project"
!define CLASSES "Software\Classes"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\Leafwise"

Name "Leafwise"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\Leafwise"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
BrandingText "Leafwise ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "Leafwise"
VIAddVersionKey "FileDescription" "Leafwise installer"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" ""

!define MUI_WELCOMEPAGE_TEXT "This installs Leafwise ${VERSION} for you alone, so it needs no \
    administrator.$\n$\nIt adds Leafwise to the Start menu, and lets you open a saved project \
    with a double click."
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows lets nobody write to a program that is running.
!macro WaitUntilClosed path
    ${DoWhile} ${FileExists} "${path}"
        ClearErrors
        FileOpen $0 "${path}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
                "Leafwise is running. Close it, and try again." /SD IDCANCEL IDCANCEL`
            Abort "Leafwise is running, so nothing was changed."
        ${EndIf}
    ${Loop}
!macroend

; Only what the installer put there, in case the user keeps files in the same folder.
!macro RemoveBundle
    !insertmacro WaitUntilClosed "${PROGRAM}"
    !insertmacro WaitUntilClosed "$INSTDIR\leafwise-cli.exe"
    ${If} ${FileExists} "$INSTDIR\_internal\kernel_cache\*"
        RMDir /r "$INSTDIR\_internal"
    ${EndIf}
    Delete "${PROGRAM}"
    Delete "$INSTDIR\leafwise-cli.exe"
!macroend

!macro TellExplorer
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Function .onInit
    ${IfNot} ${AtLeastWin10}
        MessageBox MB_ICONSTOP "Leafwise needs Windows 10 or later." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section
    !insertmacro RemoveBundle ; an earlier version's libraries must not mix with these
    SetOutPath "$INSTDIR"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    File /r "${BUNDLE}/*"

    SetOutPath "$DOCUMENTS" ; the shortcut's working folder
    CreateShortcut "${SHORTCUT}" "${PROGRAM}"

    WriteRegStr HKCU "${CLASSES}\.leafwise" "" "${FILE_TYPE}"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}" "" "Leafwise project"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\DefaultIcon" "" "${PROGRAM},0"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
    !insertmacro TellExplorer

    WriteRegStr HKCU "${LISTING}" "DisplayName" "Leafwise"
    WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${LISTING}" "DisplayIcon" "${PROGRAM}"
    WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${LISTING}" "EstimatedSize" ${KILOBYTES}
    WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
    WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
SectionEnd

; The user's settings, log and autosaved work lie elsewhere, and stay.
Section Uninstall
    !insertmacro RemoveBundle
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "${SHORTCUT}"

    ReadRegStr $0 HKCU "${CLASSES}\.leafwise" ""
    ${If} $0 == "${FILE_TYPE}"
        DeleteRegKey HKCU "${CLASSES}\.leafwise"
    ${EndIf}
    DeleteRegKey HKCU "${CLASSES}\${FILE_TYPE}"
    !insertmacro TellExplorer
    DeleteRegKey HKCU "${LISTING}"
SectionEnd
