//! What the name of a zone says of its offset.

use std::collections::HashMap;
use std::sync::LazyLock;

use lazuli_cfuncs::exact;
use lazuli_interp::{Cx, Value};

use super::cursor::{Cursor, is_space, value};

/// Minutes east of UTC, and the names for them: military letters, abbreviations, and Windows' names without their
/// `Standard Time`. Where an abbreviation has several meanings, this is the one that it has in CRuby.
const NAMES: &[(i64, &str)] = &[
    (-720, "aoe,dateline,idlw,y"),
    (-660, "nt,nut,samoa,sst,x"),
    (-600, "ahst,ckt,hast,hawaiian,hst,taht,w"),
    (-540, "akst,alaskan,gamt,hadt,hdt,v,yst"),
    (-510, "mart"),
    (-480, "akdt,pacific,pst,u,ydt"),
    (-420, "mountain,mst,pdt,t,us mountain"),
    (-360, "canada central,central,central america,cst,east,galt,mdt,mexico,s"),
    (-300, "act,cdt,cist,cot,easst,eastern,ect,est,pet,r,sa pacific,us eastern"),
    (-240, "ast,atlantic,bot,cidst,clt,edt,fkt,gyt,pacific sa,q,sa western,vet"),
    (-210, "newfoundland"),
    (-180, "adt,art,brt,clst,e. south america,fkst,gft,greenland,p,pmst,pyst,rott,sa eastern,srt,uyt,warst"),
    (-150, "nst"),
    (-120, "at,brst,fnt,mid-atlantic,o,pmdt,uyst,wgt"),
    (-90, "ndt"),
    (-60, "azores,azot,cape verde,cvt,egt,n,wgst"),
    (0, "azost,egst,gmt,greenwich,ut,utc,wet,wt,z"),
    (
        60,
        "a,bst,central europe,central european,cet,fwt,met,mewt,mez,romance,swt,w. central africa,\
           w. europe,wat,west",
    ),
    (120, "b,cat,cest,e. europe,eet,egypt,fle,fst,gtb,jerusalem,mest,mesz,sast,south africa,wast"),
    (180, "arab,arabic,bt,c,e. africa,eat,eest,fet,idt,msk,russian,syot,trt"),
    (210, "iran,irst"),
    (240, "arabian,azt,caucasus,d,get,kuyt,msd,mut,ret,samt,sct"),
    (270, "afghanistan,aft,irdt"),
    (300, "aqtt,azst,e,ekaterinburg,mawt,mvt,orat,pkt,tft,tjt,tmt,uzt,west asia,yekt"),
    (330, "india,ist"),
    (345, "nepal,npt"),
    (360, "almt,btt,central asia,f,iot,kgt,n. central asia,omst,qyzt,sri lanka,vost,yekst"),
    (390, "cct,mmt,myanmar"),
    (420, "cxt,davt,g,hovt,ict,krat,north asia,novst,novt,omsst,se asia,wib"),
    (
        480,
        "awst,bnt,cast,china,chot,h,hkt,hovst,irkt,krast,malay peninsula,myt,north asia east,pht,sgt,\
           taipei,ulat,w. australia,wadt,wita",
    ),
    (525, "acwst"),
    (540, "awdt,chost,i,irkst,jst,korea,kst,pwt,tlt,tokyo,ulast,wit,yakt,yakutsk"),
    (570, "acst,aus central,cen. australia"),
    (
        600,
        "aest,aus eastern,chst,chut,ddut,e. australia,gst,k,pgt,tasmania,vladivostok,vlat,west pacific,\
           yakst,yapt",
    ),
    (630, "acdt,lhst"),
    (660, "aedt,central pacific,eadt,kost,l,lhdt,magt,nct,nft,pont,sakt,sbt,sret,vlast,vut"),
    (720, "anast,anat,fiji,fjt,gilt,idle,m,magst,mht,new zealand,nfdt,nrt,nzst,nzt,petst,pett,tvt,wakt,wft"),
    (765, "chast"),
    (780, "fjst,nzdt,phot,tkt,tonga,tot"),
    (825, "chadt"),
    (840, "lint,tost"),
];

static MINUTES: LazyLock<HashMap<&[u8], i64>> = LazyLock::new(|| {
    NAMES.iter().flat_map(|&(minutes, names)| names.split(',').map(move |name| (name.as_bytes(), minutes))).collect()
});

/// Seconds east of UTC, or nil if the zone is unknown. Hours with many decimals can make it a Rational.
pub fn offset(cx: &Cx, zone: &[u8]) -> Value {
    let found = match zone {
        b"Z" => Some((0, 1)),
        [b'+' | b'-', ..] => numeric(zone),
        _ => named(zone),
    };
    match found {
        Some((seconds, 1)) => Value::fixnum(seconds),
        Some((numerator, denominator)) => exact::simplest(exact::ratio(cx, numerator, denominator)),
        None => Value::NIL,
    }
}

fn named(zone: &[u8]) -> Option<(i64, i64)> {
    let words: Vec<_> = zone.split(|&byte| is_space(byte)).filter(|word| !word.is_empty()).collect();
    let name = words.join(&b' ').to_ascii_lowercase();
    let suffixes = [(" standard time", 0), (" daylight time", 60), (" dst", 60), ("", 0)];
    let (name, saved) = suffixes.iter().find_map(|(end, saved)| Some((name.strip_suffix(end.as_bytes())?, saved)))?;
    match MINUTES.get(name) {
        Some(minutes) => Some(((minutes + saved) * 60, 1)),
        None => numeric(name.strip_prefix(b"gmt").or(name.strip_prefix(b"utc"))?),
    }
}

/// `+9`, `+0930`, `+09:30:15` or `+9.5`, as a fraction of seconds.
fn numeric(zone: &[u8]) -> Option<(i64, i64)> {
    let mut cursor = Cursor::new(zone);
    let sign = if cursor.one_of(b"+-")? == b'-' { -1 } else { 1 };
    let digits = cursor.run(|byte| byte.is_ascii_digit());
    let below = |digits: &[u8], limit: i64| {
        let significant = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
        (significant.len() <= 2).then(|| value(significant)).filter(|&number| number < limit)
    };
    let (seconds, denominator) = match cursor.one_of(b":,.") {
        Some(b':') => {
            let (minutes, seconds) =
                (cursor.digits().unwrap_or_default(), cursor.digits_after(b":").unwrap_or_default());
            (below(digits, 24)? * 3600 + below(minutes, 60)? * 60 + below(seconds, 60)?, 1)
        }
        Some(_) => {
            // Seven decimals are enough for a thousandth of a second.
            let decimals = cursor.digits_between(0, 7)?;
            let (kept, scale) = (value(decimals), 10i64.pow(decimals.len() as u32));
            let rounds_up = cursor.exactly(1).is_some_and(|next| value(next) >= 5 + i64::from(kept % 2 == 0));
            ((below(digits, 24)? * scale + kept + i64::from(rounds_up)) * 3600, scale)
        }
        None => {
            let (hours, rest) = digits.split_at((2 - digits.len() % 2).min(digits.len()));
            let smaller: i64 = rest.chunks(2).zip([60, 1]).map(|(pair, unit)| value(pair) * unit).sum();
            (value(hours) * 3600 + smaller, 1)
        }
    };
    Some((sign * seconds, denominator))
}
