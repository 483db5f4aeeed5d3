//! Every option of ericw-tools 2.0 and 0.18.1, and what becomes of it. `docs/ericw-tools.md` lists the same.

use super::Effect::*;
use super::Takes::*;
use super::{Tool, ToolOption};

pub const TOOLS: [Tool; 3] =
    [Tool { name: "qbsp", options: QBSP }, Tool { name: "vis", options: VIS }, Tool { name: "light", options: LIGHT }];

const OTHER_GAME: &str = "only the BSPs of Quake, Half-Life and Quake 2 are read and written";
const DEBUGGING: &str = "it shows the workings of ericw-tools; `portcullis view` shows these";
const NO_CRACKS: &str = "faces are always merged and joined, so that no crack opens";

pub(super) const COMMON: &[ToolOption] = &[
    ("threads", Word, Becomes("--threads={}")),
    ("help", Switch, Becomes("--help")),
    ("log logappend verbose v vv quiet nopercent nostat noprogress nocolor lowpriority defaultpaths", Switch, Ignored),
    ("logfile filepriority gamedir basedir path", Word, Ignored),
    ("q2rtx", Switch, Refused(OTHER_GAME)),
    ("tex_saturation_boost", Word, Refused("textures keep their colours")),
];

const QBSP: &[ToolOption] = &[
    ("onlyents", Switch, Becomes("--only-entities")),
    ("leaktest", Switch, Becomes("--deny-leaks")),
    ("nofill", Switch, Becomes("--no-fill")),
    ("noclip", Switch, Becomes("--no-hulls")),
    ("nodetail", Switch, Becomes("--no-detail")),
    ("omitdetail", Switch, Becomes("--omit=detail,wall,illusionary,fence")),
    ("omitdetailwall", Switch, Becomes("--omit=wall")),
    ("omitdetailillusionary", Switch, Becomes("--omit=illusionary")),
    ("omitdetailfence", Switch, Becomes("--omit=fence")),
    ("subdivide", Word, Becomes("--subdivide={}")),
    ("nosubdivide", Switch, Becomes("--subdivide=0")),
    ("maxedges", Word, Becomes("--max-corners={}")),
    ("notex", Switch, Becomes("--no-textures")),
    ("wadpath path gamedir basedir", Word, Folder("--assets")),
    ("xwadpath", Word, Folder("--external-assets")),
    ("splitsky splitspecial", Switch, Becomes("--split-sky")),
    ("litwater splitturb", Switch, OffBecomes("--set=_litwater=0")),
    ("transwater", Switch, OffBecomes("--opaque-liquids")),
    ("wrbrushes bspx", Switch, Becomes("--brush-list")),
    ("wrbrushesonly bspxonly", Switch, Becomes("--brush-list --no-hulls")),
    ("bmodelcontents", Switch, Becomes("--model-contents")),
    ("bsp2", Switch, Becomes("--bsp-format=bsp2")),
    ("hlbsp", Switch, Becomes("--bsp-format=half-life")),
    ("q2bsp", Switch, Becomes("--bsp-format=quake2")),
    ("qbism", Switch, Becomes("--bsp-format=qbism")),
    ("allowupgrade", Switch, OffBecomes("--no-upgrade")),
    ("lmscale", Numbers(1), WorldKey),
    (
        "loghulls logbmodels chop chopfragment forcegoodtree software noedgereuse transsky oldleak bspleak",
        Switch,
        Ignored,
    ),
    (
        "maxnodesize midsplitsurffraction midsplitbrushfraction epsilon microvolume worldextent leakdist filltype",
        Word,
        Ignored,
    ),
    ("oldaxis", Switch, IgnoredUnless("", "textures are aligned as the original qbsp and every editor align them")),
    ("filldetail", Switch, IgnoredUnless("", "pockets in detail are filled with the outside; -nofill keeps both")),
    ("tjunc", Word, IgnoredUnless("none", NO_CRACKS)),
    ("notjunc nomerge nomergeacrossliquids", Switch, Refused(NO_CRACKS)),
    ("hexen2 2psb", Switch, Refused(OTHER_GAME)),
    ("noskip includeskip", Switch, Refused("faces that are not drawn are never stored")),
    ("oldrottex", Switch, Refused("a rotating model keeps the textures that the editor shows")),
    ("notriggermodels", Switch, Refused("every trigger gets a model")),
    ("missing_textures_as_zero_size", Switch, Refused("a missing texture gets a placeholder; -notex stores none")),
    ("keepprt forceprt1", Switch, Refused("the .prt is always the one that vis needs for this level")),
    ("noextendedsurfflags noextendedcontentflags", Switch, Refused("light needs the keys in the .texinfo.json")),
    ("fixupdetailfence contenthack", Switch, Refused("a leaf holds what its brushes put there")),
    ("add", Word, Refused("use a `misc_external_map` entity")),
    ("aliasdef texturedefs scale convert", Word, Refused("a map is built as it is written")),
    (
        "outsidedebug debugchop debugleak debugbspbrushes debugleafvolumes debugexpand expand objexport debug_missing_portal_sides",
        Switch,
        Refused(DEBUGGING),
    ),
];

const VIS: &[ToolOption] = &[
    ("fast", Switch, Becomes("--fast")),
    ("noambient", Switch, Becomes("--no-ambient=all")),
    ("noambientsky", Switch, Becomes("--no-ambient=sky")),
    ("noambientwater", Switch, Becomes("--no-ambient=water")),
    ("noambientslime", Switch, Becomes("--no-ambient=slime")),
    ("noambientlava", Switch, Becomes("--no-ambient=lava")),
    ("level targetchecks", Word, Ignored),
    ("nostate autoclean", Switch, Ignored),
    ("visdist", Word, Refused("the PVS never hides what can be seen")),
    ("phsonly", Switch, Refused("the PHS is made with the PVS")),
];

const LIGHT: &[ToolOption] = &[
    ("extra", Switch, Becomes("--supersample=2")),
    ("extra4", Switch, Becomes("--supersample=4")),
    ("soft", NumberOr("auto"), Becomes("--soft={}")),
    ("sunsamples", NumberOr("64"), Becomes("--sky-rays={}")),
    ("gate", Word, Becomes("--gate={}")),
    ("path gamedir basedir", Word, Folder("--assets")),
    ("nolights", Switch, Becomes("--no-lamps")),
    ("onlyents nolighting", Switch, Becomes("--only-entities")),
    ("litonly", Switch, Becomes("--only-lit")),
    ("lit", Switch, Becomes("--lit")),
    ("lux", Switch, Becomes("--lux")),
    ("hdr", Switch, Becomes("--hdr")),
    ("bspxlit", Switch, Becomes("--bspx=lit")),
    ("bspxlux", Switch, Becomes("--bspx=lux")),
    ("bspxhdr", Switch, Becomes("--bspx=hdr")),
    ("bspx", Switch, Becomes("--bspx=lit,lux")),
    ("bspxonly", Switch, Becomes("--bspx=lit,lux --no-vanilla")),
    ("wrnormals", Switch, Becomes("--bspx=normals")),
    ("novanilla", Switch, Becomes("--no-vanilla")),
    ("world_units_per_luxel", Word, Becomes("--luxel-size={}")),
    ("lightgrid", Switch, Becomes("--light-grid")),
    ("lightgrid_dist", Numbers(3), Becomes("--light-grid-spacing={}")),
    ("lmscale", Numbers(1), Becomes("--set=_lightmap_scale={}")),
    (
        "addmin bouncestyled dirt dirty dirtmode minlight_dirt minlight_mottle minlightmottle spotlightautofalloff sunlight_dirt sunlight2_dirt surflight_radiosity",
        Switch,
        WorldKey,
    ),
    ("bounce", NumberOr("1"), WorldKey),
    (
        "anglescale anglesense bouncecolorscale bouncescale compilerstyle_max compilerstyle_start dirtangle dirtdepth dirtgain dirtscale dist gamma light lightmap_scale maxlight minlight phong_angle range sun_light sun2 sunlight sunlight_penumbra sunlight2 sunlight3 surflight_atten surflight_minlight_scale surflightscale surflightskyscale",
        Numbers(1),
        WorldKey,
    ),
    (
        "mincolor minlight_color sun_angle sun_color sun_mangle sun2_color sun2_mangle sunlight_color sunlight_color2 sunlight_color3 sunlight_mangle sunlight2_color sunlight3_color",
        Numbers(3),
        WorldKey,
    ),
    ("visapprox emissivequality bouncelightsubdivision surflightsubdivision choplight", Word, Ignored),
    ("phong", Switch, IgnoredUnless("", "faces are smoothed wherever the map asks for it")),
    ("novisapprox", Switch, Ignored),
    ("lightgrid_format", Word, IgnoredUnless("lightgrids", "only the octree is written")),
    ("surflight_subdivide", Word, Refused("copies of a `_surface` light stand 128 units apart")),
    ("facestyles", Word, Refused("a face keeps its four brightest styles")),
    ("lmshift", Word, Refused("give -lmscale or -world_units_per_luxel")),
    ("lit2", Switch, Refused("give -bspx, or -lit and -lux")),
    ("radlights", Word, Refused("`.rad` files are for Half-Life, and are found by their names")),
    (
        "arghradcompat sky_surface sun_surface surflightskydist",
        Word,
        Refused("a sky glows by its texture and its value"),
    ),
    (
        "dirtdebug phongdebug phongdebug_obj bouncedebug bouncelightsdebug surflight_dump exportobj debugoccluded debugneighbours debugmottle debugface debugvert debug_lightgrid_octree highlightseams",
        Switch,
        Refused(DEBUGGING),
    ),
];
